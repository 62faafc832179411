<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="cart" time="0.001755" disabled="0" errors="0" tests="3" failures="1" skipped="1" hostname="ci">
		<testcase name="sums" time="0.000510" classname="test"/>
		<testcase name="rounds" time="0.000185" classname="test" failure="got 1, want 2">
			<failure type="testCodeFailure" message="got 1, want 2">
Error [ERR_TEST_FAILURE]: got 1, want 2
    at async Promise.all (index 0) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: got 1, want 2
      at TestContext.&lt;anonymous> (/shop/n/cart.test.js:2:150)
      at Test.runInAsyncScope (node:async_hooks:206:9)
      at Test.run (node:internal/test_runner/test:796:25)
      at Suite.processPendingSubtests (node:internal/test_runner/test:526:18)
      at Test.postRun (node:internal/test_runner/test:889:19)
      at Test.run (node:internal/test_runner/test:835:12)
      at async Promise.all (index 0)
      at async Suite.run (node:internal/test_runner/test:1135:7)
      at async Test.processPendingSubtests (node:internal/test_runner/test:526:7)
}
			</failure>
		</testcase>
		<testcase name="later" time="0.000073" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
	</testsuite>
	<!-- tests 3 -->
	<!-- suites 1 -->
	<!-- pass 1 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 0 -->
	<!-- duration_ms 177.029831 -->
</testsuites>
