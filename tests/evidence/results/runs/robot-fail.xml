<?xml version="1.0" encoding="UTF-8"?>
<robot generator="Robot 7.5.1 (Python 3.11.7 on linux)" generated="2027-01-02T12:08:42.487637" rpa="false" schemaversion="5">
<suite id="s1" name="Tests" source="/shop/tests">
<suite id="s1-s1" name="Cart" source="/shop/tests/cart.robot">
<test id="s1-s1-t1" name="Sums" line="5">
<kw name="No Operation" owner="BuiltIn">
<doc>Does absolutely nothing.</doc>
<status status="PASS" start="2027-01-02T12:08:42.555041" elapsed="0.000365"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:42.546313" elapsed="0.009248"/>
</test>
<test id="s1-s1-t2" name="Rounds" line="7">
<kw name="Should Not Be Equal" owner="BuiltIn">
<msg time="2027-01-02T12:08:42.556233" level="FAIL">1 == 1</msg>
<arg>%{BAD=0}</arg>
<arg>1</arg>
<doc>Fails if the given objects are equal.</doc>
<status status="FAIL" start="2027-01-02T12:08:42.555883" elapsed="0.000486">1 == 1</status>
</kw>
<status status="FAIL" start="2027-01-02T12:08:42.555669" elapsed="0.000811">1 == 1</status>
</test>
<test id="s1-s1-t3" name="Later" line="9">
<kw name="Skip" owner="BuiltIn">
<msg time="2027-01-02T12:08:42.556879" level="SKIP">later</msg>
<arg>later</arg>
<doc>Stops the current test or task and sets its status to SKIP.</doc>
<status status="SKIP" start="2027-01-02T12:08:42.556686" elapsed="0.000239">later</status>
</kw>
<status status="SKIP" start="2027-01-02T12:08:42.556547" elapsed="0.000443">later</status>
</test>
<kw name="Should Not Be Equal" owner="BuiltIn" type="TEARDOWN">
<arg>%{BAD=0}</arg>
<arg>teardown</arg>
<doc>Fails if the given objects are equal.</doc>
<status status="PASS" start="2027-01-02T12:08:42.557243" elapsed="0.000188"/>
</kw>
<status status="FAIL" start="2027-01-02T12:08:42.545623" elapsed="0.011831"/>
</suite>
<status status="FAIL" start="2027-01-02T12:08:42.488272" elapsed="0.069371"/>
</suite>
<statistics>
<total>
<stat pass="1" fail="1" skip="1">All Tests</stat>
</total>
<tag>
</tag>
<suite>
<stat name="Tests" id="s1" pass="1" fail="1" skip="1">Tests</stat>
<stat name="Cart" id="s1-s1" pass="1" fail="1" skip="1">Tests.Cart</stat>
</suite>
</statistics>
<errors>
</errors>
</robot>
