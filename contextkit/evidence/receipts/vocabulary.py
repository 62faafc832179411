"""The words that matter in a receipt, each with the sign that stands for it in a form.

An underscore joins the words of a phrase. Words with the sign ``-`` are dropped, and any other word is ``w``.
"""

_ENGLISH = {
    # F: a failure that happened. f: a failing state, which may also describe a feature.
    # E: a fault. e: a fault that says nothing without a count.
    "F": "failed errored crashed timed_out panicked segfaulted aborted broke regressed",
    "f": "fail fails failing erroring crashing red broken unsuccessful not_succeed didn't_succeed "
    "doesn't_succeed don't_succeed not_work didn't_work doesn't_work don't_work not_working isn't_working "
    "not_go_through didn't_go_through",
    "E": "failure failures error errors",
    "e": "offense offenses offence offences violation violations regressions cancelled canceled unexpected "
    "interrupted would_be_reformatted issue_found issues_found",
    # A reviewer's no.
    "R": "needs_work needs_rework needs_changes needs_fixes changes_requested request_changes rejected "
    "no_go nok ❌ ✗ ✘ ✖",
    # P: a pass. S: a skip.
    "P": "red_then_green red_green passed passing pass passes ok okay success successes successful "
    "successfully succeeds succeeded green clean approved lgtm ✅ ✓ ✔",
    "S": "skipped skip skips pending ignored deselected disabled",
    # What can pass or fail.
    "T": "test tests spec specs suite suites case cases testcase testcases example examples scenario "
    "scenarios step steps check checks assertion assertions subtest subtests snapshot snapshots file files "
    "build builds ci pipeline job jobs lint linter linting typecheck compile compilation deploy deployment "
    "qa e2e smoke gate result results verdict status outcome conclusion review verification validation "
    "testing task command pytest unittest jest vitest mocha playwright cypress rspec phpunit tox nox mypy "
    "ruff eslint tsc clippy ctest make gradle mvn maven cargo npm retest workflow target targets",
    # r: running. X, C: an exit code. n: not. 0, 1: counts in words.
    "r": "while_running written ran run runs executed collected collecting running tested total",
    "X": "exit exited exitcode exit_code exit_status exitstatus rc returncode return_code retcode "
    "errorlevel exit_value $? non_zero_exit by_signal with_signal returned_exit_code "
    "returned_exit_status",
    "C": "code",
    "n": "not never didn't doesn't don't isn't aren't wasn't weren't won't haven't hasn't cannot can't "
    "couldn't no_longer unable",
    "0": "no zero none nothing",
    "1": "one two three four five six seven eight nine ten some several many nonzero non_zero",
    # Small words that may follow a verdict.
    "o": "of out_of",
    "p": "in on at under during locally again here today found detected occurred reported generated remain "
    "remaining remains left because due_to since across from",
    "q": "with for by",
    "t": "to",
    "u": "without",
    # c, a, v, d: what comes before a description of what was tested. h: what marks a failure as
    # intended or past. N: what opens the report of a later run.
    "c": "when whenever if unless until while once given that whether",
    "a": "after",
    "v": "shows show showed shown returns returned return reports gives gave prints printed says displays "
    "logs",
    "d": "marked verified verifies verify confirmed confirms checked covers covered handles handled "
    "handling ensures asserts expects expect should must will would simulated simulates reproduced "
    "reproduces fixed fixes fix resolved resolves added adds wrote removed retries retry rejects raises "
    "throws exits allows locks lists renders counts tolerates injected documents documented describes "
    "investigated",
    "h": "expected as_expected as_designed as_intended on_purpose intentionally correctly properly "
    "gracefully previously before earlier used_to initially",
    "N": "now rerun reran re_run re_ran retested after_fix after_the_fix after_fixing after_retry on_retry",
    ",": "and but then so however although",
    "-": "known get available there is are was were be been has have had did does do still all the an any "
    "every each unit integration regression acceptance manual automated new more other also currently yet "
    "just only both everything it got went keeps finish finished complete completed ended previous "
    "type syntax could",
}

_PORTUGUESE = {
    "F": "falhou falharam falhado falhados falhos quebrou quebraram deu_erro deu_ruim estourou abortado",
    "f": "falham falhando quebrado quebrados quebrada quebrando vermelho vermelha vermelhos com_falha "
    "com_falhas com_erro com_erros sem_sucesso sem_êxito não_funciona não_funcionam não_funcionou",
    "E": "falha falhas erro erros",
    "e": "problemas_encontrados violações regressões cancelados",
    "R": "reprovado reprovada reprovados reprovadas reprovou rejeitado rejeitada precisa_de_ajustes "
    "precisa_de_correções requer_ajustes",
    "P": "passou passaram passa passam passando aprovado aprovada aprovados aprovadas aprovou sucesso "
    "com_sucesso êxito com_êxito verde verdes bem_sucedido bem_sucedida limpo",
    "S": "ignorado ignorados pulado pulados pendentes",
    "T": "teste testes suíte suítes caso casos cenário cenários exemplo exemplos verificação verificações "
    "compilação compila compilou resultado veredito validação revisão execução esteira arquivo arquivos "
    "comando homologação",
    "r": "rodou rodaram rodei rodado rodados rodar executado executados executada executou executei testado "
    "testada testados testei",
    "X": "código_de_saída código_de_retorno status_de_saída saiu saída",
    "C": "código",
    "n": "não nunca",
    "0": "nenhum nenhuma nada",
    "1": "um uma dois duas três quatro cinco alguns algumas vários",
    "o": "de dos das",
    "p": "em na nas nos da localmente novamente de_novo encontrado encontrados encontrada encontradas "
    "porque hoje",
    "q": "com por pelo pela",
    "t": "ao para",
    "u": "sem",
    "c": "quando se enquanto que",
    "a": "após depois",
    "v": "mostra mostrou exibe retorna retornou apresenta apresentou",
    "d": "verificado verifiquei verifica conferi confirmado confirmei validei valida cobre trata deve "
    "corrigido corrigidos corrigida corrigidas corrigi corrige adicionado adicionei bloqueia rejeita "
    "simulei simula",
    "h": "esperado como_esperado conforme_esperado corretamente antes anteriormente",
    "N": "agora reteste após_correção após_a_correção depois_da_correção",
    ",": "e mas porém então",
    "-": "o os as todos todas tudo está estão foi foram ainda continua continuam ficou já mais unitários "
    "de_integração de_unidade de_regressão automatizados terminou concluído concluída finalizado houve "
    "teve tiveram obteve",
}

_ACCENTED = "áàâãçéêíóôõú"
_PLAIN = str.maketrans(_ACCENTED, "aaaaceeiooou")
_UNDECODED = str.maketrans(dict.fromkeys(_ACCENTED, "\ufffd"))


def _signs(table: dict[str, str]) -> dict[str, str]:
    """Each word as it is spelled, as it is typed without accents, and as a Windows code page leaves it."""
    return {
        spelling.replace("_", " "): sign
        for sign, words in table.items()
        for word in words.split()
        for spelling in (word, word.translate(_PLAIN), word.translate(_UNDECODED))
    }


ENGLISH = _signs(_ENGLISH) | {"a": "-"}
# In a Portuguese text "no" is "in the", and "do" is "of the".
PORTUGUESE = ENGLISH | _signs(_PORTUGUESE) | {"no": "p", "do": "p"}
ONLY_PORTUGUESE = frozenset(word for word in PORTUGUESE.keys() - ENGLISH.keys() if len(word) > 2)
PHRASE_STARTS = frozenset(word.partition(" ")[0] for word in PORTUGUESE if " " in word)
