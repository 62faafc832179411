<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="3" failures="0" errors="0" time="0.001647586">
    <testsuite name="v/cart.test.mjs" timestamp="2027-01-02T12:09:00.412Z" hostname="ci" tests="3" failures="0" errors="0" skipped="1" time="0.001647586">
        <testcase classname="v/cart.test.mjs" name="cart &gt; sums" time="0.000550991">
        </testcase>
        <testcase classname="v/cart.test.mjs" name="cart &gt; rounds" time="0.0000944">
        </testcase>
        <testcase classname="v/cart.test.mjs" name="cart &gt; later" time="0">
            <skipped/>
        </testcase>
    </testsuite>
</testsuites>
