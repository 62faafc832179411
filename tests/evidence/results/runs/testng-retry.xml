<?xml version="1.0" encoding="UTF-8"?>
<testng-results total="5" passed="3" failed="0" skipped="2">
  <reporter-output>
  </reporter-output>
  <suite started-at="2027-01-02T12:08:53Z" name="Command line suite" finished-at="2027-01-02T12:08:53Z" duration-ms="43">
    <groups>
    </groups>
    <test started-at="2027-01-02T12:08:53Z" name="Command line test" finished-at="2027-01-02T12:08:53Z" duration-ms="43">
      <class name="shop.CartTest">
        <test-method is-config="true" signature="open()[pri:0, instance:shop.CartTest@6ea12c19]" started-at="2027-01-02T12:08:53Z" name="open" finished-at="2027-01-02T12:08:53Z" duration-ms="3" status="PASS">
          <reporter-output>
          </reporter-output>
        </test-method> <!-- open -->
        <test-method signature="later()[pri:0, instance:shop.CartTest@6ea12c19]" started-at="2027-01-02T12:08:53Z" name="later" finished-at="2027-01-02T12:08:53Z" duration-ms="1" status="SKIP">
          <exception class="org.testng.SkipException">
            <message>
              <![CDATA[later]]>
            </message>
            <full-stacktrace>
              <![CDATA[org.testng.SkipException: later
]]>
            </full-stacktrace>
          </exception> <!-- org.testng.SkipException -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- later -->
        <test-method signature="rounds()[pri:0, instance:shop.CartTest@6ea12c19]" started-at="2027-01-02T12:08:53Z" name="rounds" finished-at="2027-01-02T12:08:53Z" duration-ms="0" status="PASS">
          <reporter-output>
          </reporter-output>
        </test-method> <!-- rounds -->
        <test-method signature="rounds()[pri:0, instance:shop.CartTest@6ea12c19]" started-at="2027-01-02T12:08:53Z" name="rounds" finished-at="2027-01-02T12:08:53Z" duration-ms="0" status="SKIP">
          <exception class="java.lang.AssertionError">
            <message>
              <![CDATA[expected [2] but found [1]]]>
            </message>
            <full-stacktrace>
              <![CDATA[java.lang.AssertionError: expected [2] but found [1]
]]>
            </full-stacktrace>
          </exception> <!-- java.lang.AssertionError -->
          <reporter-output>
          </reporter-output>
        </test-method> <!-- rounds -->
        <test-method signature="sums(int)[pri:0, instance:shop.CartTest@6ea12c19]" started-at="2027-01-02T12:08:53Z" name="sums" data-provider="prices" finished-at="2027-01-02T12:08:53Z" duration-ms="0" status="PASS">
          <params>
            <param index="0">
              <value>
                <![CDATA[1]]>
              </value>
            </param>
          </params>
          <reporter-output>
          </reporter-output>
        </test-method> <!-- sums -->
        <test-method signature="sums(int)[pri:0, instance:shop.CartTest@6ea12c19]" started-at="2027-01-02T12:08:53Z" name="sums" data-provider="prices" finished-at="2027-01-02T12:08:53Z" duration-ms="0" status="PASS">
          <params>
            <param index="0">
              <value>
                <![CDATA[2]]>
              </value>
            </param>
          </params>
          <reporter-output>
          </reporter-output>
        </test-method> <!-- sums -->
        <test-method is-config="true" signature="close()[pri:0, instance:shop.CartTest@6ea12c19]" started-at="2027-01-02T12:08:53Z" name="close" finished-at="2027-01-02T12:08:53Z" duration-ms="0" status="PASS">
          <reporter-output>
          </reporter-output>
        </test-method> <!-- close -->
      </class> <!-- shop.CartTest -->
    </test> <!-- Command line test -->
  </suite> <!-- Command line suite -->
</testng-results>
