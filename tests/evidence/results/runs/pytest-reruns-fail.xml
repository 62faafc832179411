<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="0" failures="1" skipped="1" tests="3" time="0.050" timestamp="2027-01-02T12:08:39.118140+00:00" hostname="ci"><testcase classname="tests.test_cart" name="test_sums" time="0.000" /><testcase classname="tests.test_cart" name="test_rounds" time="0.000" /><testcase classname="tests.test_cart" name="test_rounds" time="0.000" /><testcase classname="tests.test_cart" name="test_rounds" time="0.000"><failure message="AssertionError: assert (not '1' or ('1' == 'once'&#10;  &#10;  - once&#10;  + 1))">def test_rounds():
        bad = os.environ.get("BAD")
        tries.append(1)
        if bad == "stop": raise KeyboardInterrupt
        if bad == "exit": pytest.exit("enough")
&gt;       assert not bad or (bad == "once" and len(tries) &gt; 1)
E       AssertionError: assert (not '1' or ('1' == 'once'
E         
E         - once
E         + 1))

tests/test_cart.py:9: AssertionError</failure></testcase><testcase classname="tests.test_cart" name="test_later" time="0.000"><skipped type="pytest.xfail" message="" /></testcase></testsuite></testsuites>