<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="3"
	failures="0"
	disabled="1"
	skipped="1"
	hostname=""
	time="0"
	timestamp="2027-01-02T12:08:56"
	>
	<testcase name="sums" classname="sums" time="0.0127737" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="later" classname="later" time="0.00844698" status="notrun">
		<skipped message="SKIP_RETURN_CODE=1"/>
		<system-out></system-out>
	</testcase>
	<testcase name="off" classname="off" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
</testsuite>
