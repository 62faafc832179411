"""The words that matter in a receipt, by the token that stands for them in a rule.

An underscore joins the words of a phrase. ``FILLER`` is dropped, and a word that is not listed is a ``WORD``.
"""

_ENGLISH = {
    "FAILED": "failed errored crashed timed_out panicked segfaulted aborted broke regressed",
    # A failing state, which may also describe a feature.
    "FAILING": "fail fails failing erroring crashing red broken unsuccessful not_succeed didn't_succeed "
    "doesn't_succeed don't_succeed not_work didn't_work doesn't_work don't_work not_working isn't_working "
    "not_go_through didn't_go_through",
    "ERROR": "failure failures error errors",
    # A fault that says nothing without a count.
    "VIOLATION": "offense offenses offence offences violation violations regressions cancelled canceled "
    "unexpected interrupted would_be_reformatted issue_found issues_found",
    # A reviewer's no.
    "REJECTED": "needs_work needs_rework needs_changes needs_fixes changes_requested request_changes "
    "rejected no_go nok ❌ ✗ ✘ ✖",
    "PASSED": "red_then_green red_green passed passing pass passes ok okay success successes successful "
    "successfully succeeds succeeded green clean approved lgtm ✅ ✓ ✔",
    "SKIPPED": "skipped skip skips pending ignored deselected disabled",
    # Whatever can pass or fail.
    "TEST": "test tests spec specs suite suites case cases testcase testcases example examples scenario "
    "scenarios step steps check checks assertion assertions subtest subtests snapshot snapshots file files "
    "build builds ci pipeline job jobs lint linter linting typecheck compile compilation deploy deployment "
    "qa e2e smoke gate result results verdict status outcome conclusion review verification validation "
    "testing task command pytest unittest jest vitest mocha playwright cypress rspec phpunit tox nox mypy "
    "ruff eslint tsc clippy ctest make gradle mvn maven cargo npm retest workflow target targets",
    "RAN": "while_running written ran run runs executed collected collecting running tested total",
    "EXIT": "exit exited exitcode exit_code exit_status exitstatus rc returncode return_code retcode "
    "errorlevel exit_value $? non_zero_exit by_signal with_signal returned_exit_code returned_exit_status",
    "CODE": "code",
    "NOT": "not never didn't doesn't don't isn't aren't wasn't weren't won't haven't hasn't cannot can't "
    "couldn't no_longer unable",
    "NONE": "no zero none nothing",
    "NUMBER": "one two three four five six seven eight nine ten some several many nonzero non_zero",
    "OF": "of out_of",
    "IN": "in on at under during locally again here today found detected occurred reported generated "
    "remain remaining remains left because due_to since across from",
    "WITH": "with for by",
    "TO": "to",
    "WITHOUT": "without",
    # The next four come before a description of what was tested.
    "IF": "when whenever if unless until while once given that whether",
    "AFTER": "after",
    "SHOWS": "shows show showed shown returns returned return reports gives gave prints printed says "
    "displays logs",
    "DESCRIBES": "marked verified verifies verify confirmed confirms checked covers covered handles "
    "handled handling ensures asserts expects expect should must will would simulated simulates reproduced "
    "reproduces fixed fixes fix resolved resolves added adds wrote removed retries retry rejects raises "
    "throws exits allows locks lists renders counts tolerates injected documents documented describes "
    "investigated",
    # Marks a failure as intended or past.
    "EXPECTED": "expected as_expected as_designed as_intended on_purpose intentionally correctly properly "
    "gracefully previously before earlier used_to initially",
    # Opens the report of a later run.
    "NOW": "now rerun reran re_run re_ran retested after_fix after_the_fix after_fixing after_retry on_retry",
    "BREAK": "and but then so however although",
    "FILLER": "known get available there is are was were be been has have had did does do still all the an "
    "any every each unit integration regression acceptance manual automated new more other also currently "
    "yet just only both everything it got went keeps finish finished complete completed ended previous type "
    "syntax could",
}

_PORTUGUESE = {
    "FAILED": "falhou falharam falhado falhados falhos quebrou quebraram deu_erro deu_ruim estourou abortado",
    "FAILING": "falham falhando quebrado quebrados quebrada quebrando vermelho vermelha vermelhos "
    "com_falha com_falhas com_erro com_erros sem_sucesso sem_êxito não_funciona não_funcionam não_funcionou",
    "ERROR": "falha falhas erro erros",
    "VIOLATION": "problemas_encontrados violações regressões cancelados",
    "REJECTED": "reprovado reprovada reprovados reprovadas reprovou rejeitado rejeitada precisa_de_ajustes "
    "precisa_de_correções requer_ajustes",
    "PASSED": "passou passaram passa passam passando aprovado aprovada aprovados aprovadas aprovou sucesso "
    "com_sucesso êxito com_êxito verde verdes bem_sucedido bem_sucedida limpo",
    "SKIPPED": "ignorado ignorados pulado pulados pendentes",
    "TEST": "teste testes suíte suítes caso casos cenário cenários exemplo exemplos verificação "
    "verificações compilação compila compilou resultado veredito validação revisão execução esteira arquivo "
    "arquivos comando homologação",
    "RAN": "rodou rodaram rodei rodado rodados rodar executado executados executada executou executei "
    "testado testada testados testei",
    "EXIT": "código_de_saída código_de_retorno status_de_saída saiu saída",
    "CODE": "código",
    "NOT": "não nunca",
    "NONE": "nenhum nenhuma nada",
    "NUMBER": "um uma dois duas três quatro cinco alguns algumas vários",
    "OF": "de dos das",
    "IN": "em na nas nos da localmente novamente de_novo encontrado encontrados encontrada encontradas "
    "porque hoje",
    "WITH": "com por pelo pela",
    "TO": "ao para",
    "WITHOUT": "sem",
    "IF": "quando se enquanto que",
    "AFTER": "após depois",
    "SHOWS": "mostra mostrou exibe retorna retornou apresenta apresentou",
    "DESCRIBES": "verificado verifiquei verifica conferi confirmado confirmei validei valida cobre trata "
    "deve corrigido corrigidos corrigida corrigidas corrigi corrige adicionado adicionei bloqueia rejeita "
    "simulei simula",
    "EXPECTED": "esperado como_esperado conforme_esperado corretamente antes anteriormente",
    "NOW": "agora reteste após_correção após_a_correção depois_da_correção",
    "BREAK": "e mas porém então",
    "FILLER": "o os as todos todas tudo está estão foi foram ainda continua continuam ficou já mais "
    "unitários de_integração de_unidade de_regressão automatizados terminou concluído concluída finalizado "
    "houve teve tiveram obteve",
}

_ACCENTED = "áàâãçéêíóôõú"
_PLAIN = str.maketrans(_ACCENTED, "aaaaceeiooou")
_UNDECODED = str.maketrans(dict.fromkeys(_ACCENTED, "\ufffd"))


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    """Each word as it is spelled, as it is typed without accents, and as a Windows code page leaves it."""
    return {
        spelling.replace("_", " "): token
        for token, words in table.items()
        for word in words.split()
        for spelling in (
            [word] if word.isascii() else [word, word.translate(_PLAIN), word.translate(_UNDECODED)]
        )
    }


ENGLISH = _by_spelling(_ENGLISH) | {"a": "FILLER"}
# In a Portuguese text "no" is "in the", and "do" is "of the".
PORTUGUESE = ENGLISH | _by_spelling(_PORTUGUESE) | {"no": "IN", "do": "IN"}
ONLY_PORTUGUESE = frozenset(word for word in PORTUGUESE.keys() - ENGLISH.keys() if len(word) > 2)
PHRASE_STARTS = frozenset(word.partition(" ")[0] for word in PORTUGUESE if " " in word)
