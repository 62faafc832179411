<?xml version="1.0" encoding="UTF-8"?>
<robot generator="Robot 7.5.1 (Python 3.11.7 on linux)" generated="2027-01-02T12:08:41.742268" rpa="false" schemaversion="5">
<suite id="s1" name="Tests" source="/shop/tests">
<suite id="s1-s1" name="Cart" source="/shop/tests/cart.robot">
<test id="s1-s1-t1" name="Sums" line="5">
<kw name="No Operation" owner="BuiltIn">
<doc>Does absolutely nothing.</doc>
<status status="PASS" start="2027-01-02T12:08:41.815738" elapsed="0.000255"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:41.815146" elapsed="0.000963"/>
</test>
<test id="s1-s1-t2" name="Rounds" line="7">
<kw name="Should Not Be Equal" owner="BuiltIn">
<arg>%{BAD=0}</arg>
<arg>1</arg>
<doc>Fails if the given objects are equal.</doc>
<status status="PASS" start="2027-01-02T12:08:41.816353" elapsed="0.000276"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:41.816191" elapsed="0.000496"/>
</test>
<test id="s1-s1-t3" name="Later" line="9">
<kw name="Skip" owner="BuiltIn">
<msg time="2027-01-02T12:08:41.817064" level="SKIP">later</msg>
<arg>later</arg>
<doc>Stops the current test or task and sets its status to SKIP.</doc>
<status status="SKIP" start="2027-01-02T12:08:41.816868" elapsed="0.000325">later</status>
</kw>
<status status="SKIP" start="2027-01-02T12:08:41.816745" elapsed="0.000536">later</status>
</test>
<kw name="Should Not Be Equal" owner="BuiltIn" type="TEARDOWN">
<arg>%{BAD=0}</arg>
<arg>teardown</arg>
<doc>Fails if the given objects are equal.</doc>
<status status="PASS" start="2027-01-02T12:08:41.817542" elapsed="0.000197"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:41.813875" elapsed="0.003888"/>
</suite>
<status status="PASS" start="2027-01-02T12:08:41.743109" elapsed="0.074837"/>
</suite>
<statistics>
<total>
<stat pass="2" fail="0" skip="1">All Tests</stat>
</total>
<tag>
</tag>
<suite>
<stat name="Tests" id="s1" pass="2" fail="0" skip="1">Tests</stat>
<stat name="Cart" id="s1-s1" pass="2" fail="0" skip="1">Tests.Cart</stat>
</suite>
</statistics>
<errors>
</errors>
</robot>
