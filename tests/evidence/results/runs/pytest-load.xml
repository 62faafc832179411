<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="1" time="0.206" timestamp="2027-01-02T12:15:05.726419+00:00" hostname="ci"><testcase classname="" name="tests.test_tax" time="0.000"><error message="collection failure">ImportError while importing test module '/shop/tests/test_tax.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
/lib/importlib/__init__.py:126: in import_module
    return _bootstrap._gcd_import(name[level:], package, level)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
tests/test_tax.py:1: in &lt;module&gt;
    import nothing
E   ModuleNotFoundError: No module named 'nothing'</error></testcase></testsuite></testsuites>