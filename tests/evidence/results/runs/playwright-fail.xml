<testsuites id="" name="" tests="6" failures="0" skipped="2" errors="2" time="2.122842">
<testsuite name="cart.spec.js" timestamp="2027-01-02T12:09:14.557Z" hostname="phone" tests="3" failures="0" skipped="1" time="0.006" errors="1">
<testcase name="cart › sums" classname="cart.spec.js" time="0.005">
</testcase>
<testcase name="cart › rounds" classname="cart.spec.js" time="0.001">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/cart-cart-rounds-phone/error-context.md]]
]]>
</system-out>
<error message="got 1, want 2" type="Error">
<![CDATA[  [phone] › cart.spec.js:2:57 › cart › rounds ──────────────────────────────────────────────────────

    Error: got 1, want 2

      1 | const {test:it}=require('@playwright/test'); const describe=it.describe;
    > 2 | let n=0; describe('cart', () => { it('sums', () => {}); it('rounds', () => { const b = process.env.BAD; if (b == '1' || (b == 'once' && !it.info().retry)) throw new Error('got 1, want 2') }); it.skip('later', () => {}) })
        |                                                                                                                                                                  ^
      3 |
        at /shop/pw/cart.spec.js:2:162

    Error Context: ../test-results/cart-cart-rounds-phone/error-context.md
]]>
</error>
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
<testsuite name="cart.spec.js" timestamp="2027-01-02T12:09:14.557Z" hostname="desk" tests="3" failures="0" skipped="1" time="0.001" errors="1">
<testcase name="cart › sums" classname="cart.spec.js" time="0.001">
</testcase>
<testcase name="cart › rounds" classname="cart.spec.js" time="0">
<system-out>
<![CDATA[
[[ATTACHMENT|test-results/cart-cart-rounds-desk/error-context.md]]
]]>
</system-out>
<error message="got 1, want 2" type="Error">
<![CDATA[  [desk] › cart.spec.js:2:57 › cart › rounds ───────────────────────────────────────────────────────

    Error: got 1, want 2

      1 | const {test:it}=require('@playwright/test'); const describe=it.describe;
    > 2 | let n=0; describe('cart', () => { it('sums', () => {}); it('rounds', () => { const b = process.env.BAD; if (b == '1' || (b == 'once' && !it.info().retry)) throw new Error('got 1, want 2') }); it.skip('later', () => {}) })
        |                                                                                                                                                                  ^
      3 |
        at /shop/pw/cart.spec.js:2:162

    Error Context: ../test-results/cart-cart-rounds-desk/error-context.md
]]>
</error>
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