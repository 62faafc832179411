<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="cart" time="0.004601" disabled="0" errors="0" tests="3" failures="0" skipped="1" hostname="ci">
		<testcase name="sums" time="0.003615" classname="test"/>
		<testcase name="rounds" time="0.000120" classname="test"/>
		<testcase name="later" time="0.000108" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<!-- tests 3 -->
	<!-- suites 1 -->
	<!-- pass 2 -->
	<!-- fail 0 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 199.760036 -->
</testsuites>
