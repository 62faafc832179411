<testsuite tests="1"><testcase name="test_sum"/></testsuite>
