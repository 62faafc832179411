<?xml version="1.0" encoding="UTF-8"?>
<robot generator="Robot 7.5.1 (Python 3.11.7 on linux)" generated="2027-01-02T12:08:43.996138" rpa="false" schemaversion="5">
<suite id="s1" name="Tests" source="/shop/tests">
<suite id="s1-s1" name="Cart" source="/shop/tests/cart.robot">
<test id="s1-s1-t1" name="Sums" line="5">
<kw name="No Operation" owner="BuiltIn">
<doc>Does absolutely nothing.</doc>
<status status="NOT RUN" start="2027-01-02T12:08:44.063086" elapsed="0.000176"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:44.058262" elapsed="0.005126"/>
</test>
<test id="s1-s1-t2" name="Rounds" line="7">
<kw name="Should Not Be Equal" owner="BuiltIn">
<arg>%{BAD=0}</arg>
<arg>1</arg>
<doc>Fails if the given objects are equal.</doc>
<status status="NOT RUN" start="2027-01-02T12:08:44.063742" elapsed="0.000168"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:44.063475" elapsed="0.000496"/>
</test>
<test id="s1-s1-t3" name="Later" line="9">
<kw name="Skip" owner="BuiltIn">
<arg>later</arg>
<doc>Stops the current test or task and sets its status to SKIP.</doc>
<status status="NOT RUN" start="2027-01-02T12:08:44.064150" elapsed="0.000114"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:44.064029" elapsed="0.000285"/>
</test>
<kw name="Should Not Be Equal" owner="BuiltIn" type="TEARDOWN">
<arg>%{BAD=0}</arg>
<arg>teardown</arg>
<doc>Fails if the given objects are equal.</doc>
<status status="NOT RUN" start="2027-01-02T12:08:44.064550" elapsed="0.000118"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:44.057461" elapsed="0.007231"/>
</suite>
<status status="PASS" start="2027-01-02T12:08:43.996870" elapsed="0.067995"/>
</suite>
<statistics>
<total>
<stat pass="3" fail="0" skip="0">All Tests</stat>
</total>
<tag>
</tag>
<suite>
<stat name="Tests" id="s1" pass="3" fail="0" skip="0">Tests</stat>
<stat name="Cart" id="s1-s1" pass="3" fail="0" skip="0">Tests.Cart</stat>
</suite>
</statistics>
<errors>
</errors>
</robot>
