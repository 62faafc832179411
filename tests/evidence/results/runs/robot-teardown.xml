<?xml version="1.0" encoding="UTF-8"?>
<robot generator="Robot 7.5.1 (Python 3.11.7 on linux)" generated="2027-01-02T12:08:43.275477" rpa="false" schemaversion="5">
<suite id="s1" name="Tests" source="/shop/tests">
<suite id="s1-s1" name="Cart" source="/shop/tests/cart.robot">
<test id="s1-s1-t1" name="Sums" line="5">
<kw name="No Operation" owner="BuiltIn">
<doc>Does absolutely nothing.</doc>
<status status="PASS" start="2027-01-02T12:08:43.379622" elapsed="0.000554"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:43.378919" elapsed="0.001392"/>
</test>
<test id="s1-s1-t2" name="Rounds" line="7">
<kw name="Should Not Be Equal" owner="BuiltIn">
<arg>%{BAD=0}</arg>
<arg>1</arg>
<doc>Fails if the given objects are equal.</doc>
<status status="PASS" start="2027-01-02T12:08:43.380644" elapsed="0.000362"/>
</kw>
<status status="PASS" start="2027-01-02T12:08:43.380403" elapsed="0.000671"/>
</test>
<test id="s1-s1-t3" name="Later" line="9">
<kw name="Skip" owner="BuiltIn">
<msg time="2027-01-02T12:08:43.381548" level="SKIP">later</msg>
<arg>later</arg>
<doc>Stops the current test or task and sets its status to SKIP.</doc>
<status status="SKIP" start="2027-01-02T12:08:43.381284" elapsed="0.000411">later</status>
</kw>
<status status="SKIP" start="2027-01-02T12:08:43.381141" elapsed="0.000663">later</status>
</test>
<kw name="Should Not Be Equal" owner="BuiltIn" type="TEARDOWN">
<msg time="2027-01-02T12:08:43.382380" level="FAIL">teardown == teardown</msg>
<arg>%{BAD=0}</arg>
<arg>teardown</arg>
<doc>Fails if the given objects are equal.</doc>
<status status="FAIL" start="2027-01-02T12:08:43.382081" elapsed="0.000344">teardown == teardown</status>
</kw>
<status status="FAIL" start="2027-01-02T12:08:43.365736" elapsed="0.016732">Suite teardown failed:
teardown == teardown</status>
</suite>
<status status="FAIL" start="2027-01-02T12:08:43.276376" elapsed="0.114698"/>
</suite>
<statistics>
<total>
<stat pass="0" fail="2" skip="1">All Tests</stat>
</total>
<tag>
</tag>
<suite>
<stat name="Tests" id="s1" pass="0" fail="2" skip="1">Tests</stat>
<stat name="Cart" id="s1-s1" pass="0" fail="2" skip="1">Tests.Cart</stat>
</suite>
</statistics>
<errors>
</errors>
</robot>
