<?xml version="1.0" encoding="utf-8" standalone="no"?>
<!--This file represents the results of running a test suite-->
<test-results name="/shop/T.dll" total="2" errors="0" failures="1" not-run="1" inconclusive="0" ignored="1" skipped="0" invalid="0" date="2027-01-02" time="12:15:05">
  <environment />
  <culture-info current-culture="" current-uiculture="" />
  <test-suite type="Assembly" name="/shop/T.dll" executed="True" result="Failure" success="False" time="0.063" asserts="0">
    <results>
      <test-suite type="Namespace" name="Shop" executed="True" result="Failure" success="False" time="0.055" asserts="0">
        <results>
          <test-suite type="TestFixture" name="CartTests" executed="True" result="Failure" success="False" time="0.054" asserts="0">
            <results>
              <test-case name="Shop.CartTests.Later" executed="False" result="Ignored">
                <reason>
                  <message><![CDATA[later]]></message>
                </reason>
              </test-case>
              <test-case name="Shop.CartTests.Rounds" executed="True" result="Failure" success="False" time="0.023" asserts="1">
                <failure>
                  <message><![CDATA[  Expected: 1
  But was:  2
]]></message>
                  <stack-trace><![CDATA[at Shop.CartTests.Rounds () [0x00011] in <82c27c79321746f3a8f75af3e930c5ce>:0
at (wrapper managed-to-native) System.Reflection.RuntimeMethodInfo.InternalInvoke(System.Reflection.RuntimeMethodInfo,object,object[],System.Exception&)
at System.Reflection.RuntimeMethodInfo.Invoke (System.Object obj, System.Reflection.BindingFlags invokeAttr, System.Reflection.Binder binder, System.Object[] parameters, System.Globalization.CultureInfo culture) [0x0007c] in <12b418a7818c4ca0893feeaaf67f1e7f>:0
]]></stack-trace>
                </failure>
              </test-case>
              <test-suite type="ParameterizedTest" name="Sums" executed="True" result="Success" success="True" time="0.001" asserts="0">
                <results>
                  <test-case name="Shop.CartTests.Sums(1.5d)" executed="True" result="Success" success="True" time="0.000" asserts="0" />
                </results>
              </test-suite>
            </results>
          </test-suite>
        </results>
      </test-suite>
    </results>
  </test-suite>
</test-results>