<testsuites id="" name="" tests="6" failures="0" skipped="2" errors="0" time="3.0554590000000004">
<testsuite name="cart.spec.js" timestamp="2027-01-02T12:09:04.310Z" hostname="phone" tests="3" failures="0" skipped="1" time="0.001" errors="0">
<testcase name="cart › sums" classname="cart.spec.js" time="0.001">
</testcase>
<testcase name="cart › rounds" classname="cart.spec.js" time="0">
</testcase>
<testcase name="cart › later" classname="cart.spec.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
</testsuite>
<testsuite name="cart.spec.js" timestamp="2027-01-02T12:09:04.310Z" hostname="desk" tests="3" failures="0" skipped="1" time="0.001" errors="0">
<testcase name="cart › sums" classname="cart.spec.js" time="0.001">
</testcase>
<testcase name="cart › rounds" classname="cart.spec.js" time="0">
</testcase>
<testcase name="cart › later" classname="cart.spec.js">
<properties>
<property name="skip" value="">
</property>
</properties>
<skipped>
</skipped>
</testcase>
</testsuite>
</testsuites>