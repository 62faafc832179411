<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="3" failures="1" errors="0" time="0.014227609">
    <testsuite name="v/cart.test.mjs" timestamp="2027-01-02T12:09:12.082Z" hostname="ci" tests="3" failures="1" errors="0" skipped="1" time="0.014227609">
        <testcase classname="v/cart.test.mjs" name="cart &gt; sums" time="0.000474908">
        </testcase>
        <testcase classname="v/cart.test.mjs" name="cart &gt; rounds" time="0.010910074">
            <failure message="got 1, want 2" type="Error">
Error: got 1, want 2
 ❯ v/cart.test.mjs:2:150
            </failure>
        </testcase>
        <testcase classname="v/cart.test.mjs" name="cart &gt; later" time="0">
            <skipped/>
        </testcase>
    </testsuite>
</testsuites>
