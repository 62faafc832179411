"""A test in a result is found in its source, in each language, and by the words of a criterion."""

import pytest

from contextkit.evidence.proof import source_files
from contextkit.evidence.results import identify, matching


@pytest.mark.parametrize(
    ("path", "source", "suite", "name", "checks"),
    [
        (
            "tests/test_a.py",
            "def test_sum(n):\n    assert a\n    assert b\n",
            "tests.test_a",
            "test_sum[1 2]",
            2,
        ),
        (
            "tests/test_a.py",
            "class TestA:\n    async def test_sum(self):\n        pass\n",
            "a.TestA",
            "test_sum",
            0,
        ),
        ("a_test.go", 'func TestSum(t *testing.T) {\n\tt.Errorf("x")\n}\n', "shop/a", "TestSum/big_one", 1),
        (
            "src/a.rs",
            "#[tokio::test]\n#[ignore]\nasync fn sums() {\n    assert!(a);\n}\n",
            "a",
            "a::tests::sums",
            1,
        ),
        ("src/a.rs", "#[rstest]\n#[case(1)]\nfn sums(n: u8) {}\n", "a", "tests::sums::case_1", 0),
        ("a.test.ts", "it('sums it', () => {\n  expect(a).toBe(1);\n});\n", "a.test.ts", "cart > sums it", 1),
        ("a.spec.js", 'test.concurrent(\n  "sums it", () => {});\n', "cart", "cart nested sums it", 0),
        ("a.test.js", "import a from 'a'; it('isn\\'t 0', () => expect(a).toBe(1));", "", "isn't 0", 1),
        (
            "spec/a_spec.rb",
            "  it 'sums' do\n    expect(a).to eq 1\n  end\n",
            "spec/a_spec.rb",
            "Cart sums",
            1,
        ),
        ("test/a.js", "it('is zero', () => assert.ok(a));", "a.js", "total() is zero", 1),
        ("a_spec.rb", "scenario 'pays' do\n  is_expected.to be\n  a.should eq 1\nend\n", "", "Cart pays", 2),
        ("a_spec.rb", "pending 'pays' do\n  skip 'for now'\nend\n", "", "Cart#total pays", 0),
        ("src/test/ATest.java", "  @Test\n  void sums() {\n    assertTrue(a);\n  }\n", "ATest", "sums()", 1),
        ("CartTests.cs", "  [Theory]\n  public async Task Sums(int n)\n", "Shop", "Shop.Cart.Sums(n: 1)", 0),
    ],
)
def test_a_result_leads_to_the_source(path, source, suite, name, checks):
    assert source_files.may_declare_tests(path)
    (found,) = source_files.declarations(path, source).values()
    assert found.key in matching.keys(identify(suite, name))
    assert (found.checks, found.is_conditional) == (checks, False)


@pytest.mark.parametrize(
    ("source", "is_conditional"),
    [
        ("@pytest.mark.skipif(WINDOWS, reason='')\ndef test_a():\n    pass\n", True),
        ("@pytest.mark.skip(reason='flaky on Windows')\ndef test_a():\n    pass\n", False),
        ('func TestA(t *testing.T) {\n\tif short {\n\t\tt.Skip("slow")\n\t}\n}\n', True),
        ('func TestA(t *testing.T) {\n\tt.Skip("later")\n}\n', False),
        ("#[cfg(test)]\nmod tests {\n    #[test]\n    #[ignore]\n    fn a() {}\n}\n", False),
        ("it 'a' do\n  skip 'not here' unless Gem.win_platform?\nend\n", True),
        ("it 'a', skip: !Gem.win_platform? do\nend\n", True),
        ("it 'a', skip: 'flaky' do\nend\n", False),
        ("it 'a', skip: true do\nend\n", False),
        ("it 'a' do\n  skip 'see if it is slow'\nend\n", False),
        ("#[cfg(windows)]\n#[test]\nfn a() {}\n", True),
        ("const itOnMac = isMac ? it : it.skip;\n\nitOnMac('a', () => {});\n", True),
        ("const itOnMac = isMac ? it : it.skip;\n\nit.skip('a', () => {});\n", False),
    ],
)
def test_a_skip_for_another_platform_is_told_from_a_plain_one(source, is_conditional):
    assert [each.is_conditional for each in source_files.declarations("a", source).values()] == [
        is_conditional
    ]


@pytest.mark.parametrize(
    ("source", "asserts_nothing"),
    [
        ("it('should sum', () => {\n  // expect(sum()).toBe(1);\n  sum();\n});\n", True),
        ("it 'sums' do\nend\n", True),
        ("func TestSum(t *testing.T) {\n\tt.Log(Sum())\n}\n", True),
        ("func TestSum(t *testing.T) {\n\tsame(t, Sum(), 1)\n}\n", False),
        ("#[test]\n#[should_panic]\nfn sums() {\n    sum();\n}\n", False),
        ("def is_one(n):\n    assert n == 1\n\ndef test_sum():\n    is_one(sum())\n", False),
        ("def test_sum():\n    text = '''\na\n'''\n    assert text\n", False),
        ("def test_sum_does_not_crash():\n    sum()\n", False),
    ],
)
def test_a_test_that_asserts_nothing_is_told(source, asserts_nothing):
    assert [each.asserts_nothing for each in source_files.declarations("a", source).values()] == [
        asserts_nothing
    ]


def test_a_test_in_a_comment_is_not_declared():
    assert (
        source_files.declarations("a", "// it('a', () => {});\n# def test_b():\n// #[test]\n// fn c() {}\n")
        == {}
    )


@pytest.mark.parametrize(
    ("criterion", "name", "is_named"),
    [
        ("Rejects a wrong token", "test_rejects_a_wrong_token", True),
        ("rejects wrong token", "TestAuthRejectsAWrongToken", True),
        ("Cobrança em atraso", "test_cobranca_em_atraso", True),
        ("auth rejects it", "rejects it", True),
        ("token rejects", "test_rejects_token", False),
        ("rejects 401", "rejects 403", False),
    ],
)
def test_a_criterion_names_a_test_by_its_words_in_order(criterion, name, is_named):
    index = matching.NameIndex()
    index.add([test := identify("tests.test_auth", name)])
    assert index.saying(criterion) == [test] * is_named


@pytest.mark.parametrize(
    "tests",
    [
        '#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { assert!(f(), "}"); }\n}\n',
        "#[ignore]\n#[test]\nfn a() {}\n#[test] fn b() { if f() {} }\n",
        "#[cfg(test)]\nmod tests;\n",
    ],
)
def test_inline_tests_are_told_from_the_code_around_them(tests):
    assert source_files.without_tests(f"fn f() {{}}\n{tests}fn g() {{}}\n") == "fnf(){}fng(){}"
