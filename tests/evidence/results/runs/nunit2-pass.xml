<?xml version="1.0" encoding="utf-8" standalone="no"?>
<!--This file represents the results of running a test suite-->
<test-results name="/shop/T.dll" total="2" errors="0" failures="0" not-run="1" inconclusive="0" ignored="1" skipped="0" invalid="0" date="2027-01-02" time="12:15:04">
  <environment />
  <culture-info current-culture="" current-uiculture="" />
  <test-suite type="Assembly" name="/shop/T.dll" executed="True" result="Success" success="True" time="0.044" asserts="0">
    <results>
      <test-suite type="Namespace" name="Shop" executed="True" result="Success" success="True" time="0.041" asserts="0">
        <results>
          <test-suite type="TestFixture" name="CartTests" executed="True" result="Success" success="True" time="0.035" asserts="0">
            <results>
              <test-case name="Shop.CartTests.Later" executed="False" result="Ignored">
                <reason>
                  <message><![CDATA[later]]></message>
                </reason>
              </test-case>
              <test-case name="Shop.CartTests.Rounds" executed="True" result="Success" success="True" time="0.018" asserts="1" />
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