"""Words that carry grammar, or are too general to be a project's term."""

_WORDS = {
    "en": """a about above across after again against all almost along already also although always
    am among an and another any anything are aren around as at back based be because been before
    being below between both but by can cannot could couldn did didn do does doesn doing don done
    down during each either else enough etc even ever every everything few find following for from
    further get gets getting give given go goes going good got had has hasn have haven having he her
    here him his how however i if in inside instead into is isn it its itself just least less let
    like ll made make makes many may maybe me might more most much must my need needed needs neither
    never no none nor not nothing now of off often on once one ones only onto or other others
    otherwise our out over own per please rather re really same see several shall she should since
    so some something still such sure take than that the their them then there these they thing
    things this those though three through to too try two under unless until up upon us use used
    uses using ve very via want wants was wasn way we well were what when where whether which while
    who whom whose why will with within without won would yes yet you your yours yourself""",
    "de": """aber alle als am an auch auf aus bei beim bereits bis bitte da damit dann das dass dein
    deine deinem deinen deiner dem den der des dich die dies diese diesem diesen dieser dieses dir
    du durch ein eine einem einen einer eines er es für haben hast hat hier ich ihnen ihr ihre ihrem
    ihren ihrer im in ist kann kannst kein keine können man mehr mit muss müssen nach nicht noch nur
    ob oder ohne sehr sein sich sie sind so soll um und uns unter vom von vor war was wenn werden
    wie wir wird wurde wurden zu zum zur über""",
    "es": """al algo como con cuando de del desde el ella en entre es esta estas este esto estos
    está están ha han hay la las le lo los me mi muy más no para pero por puede puedes que se ser si
    sin sobre son su sus te todo todos tu tus un una unas unos usted ya""",
    "fr": """au aux avec avez ce ces cet cette comme dans de des du elle en est et il ils je la le
    les leur lorsque mais ne nous on ont ou par pas peut plus pour pouvez qu que qui sa sans se sera
    ses si son sont sur ta te tes ton tous tout toutes tu un une veuillez vos votre vous été
    être""",
    "it": """ai al alla alle anche che ci come con da dal dalla degli dei del dell della delle di
    gli ha hai il in la le lo ma nel nella non per più puoi può questa questo se si sono su sul
    sulla ti tua tuo tutti un una uno""",
    "nl": """aan al als bij dan dat de deze die dit door een en er geen heb heeft het hier ik in is
    je jouw kan kun maar met naar niet nog of om ook op te tot uit uw van voor was wat we worden
    wordt ze zijn""",
    "pl": """aby ale bez być ci co czy dla do gdy ich jak jest jeśli już lub ma może możesz na nie
    od oraz po przez przy się są ta tak te tego tej ten to twoje twój tylko tym za ze że""",
    "pt": """ao aos as com como da das de do dos ela ele em essa esse esta este está foi isso mais
    mas na nas no nos não os ou para pela pelo pode por que se sem ser seu seus sua suas são todos
    um uma você""",
    "ru": """без бы был была было быть вам вас ваш ваша ваше ваши во все вы для до его если есть же
    за из или их как когда ли может мы на не нет но об он она они от по при со так то только уже что
    чтобы эта эти это этот""",
    "zh": "的 了 吗 嗎 呢 吧 您 你 我 是 这 這 该 該 此 或 与 與 被 把",
}


def function_words(code: str) -> frozenset[str]:
    """Return a language's function words in lower case. Empty for a language with no list."""
    return frozenset(_WORDS.get(code, "").split())
