"""Secrets that are known by their own format, wherever they stand: vendors' tokens."""

# Prefixes that no word or identifier has, so that any long tail makes a token.
_PREFIXES = """
    github_pat_ gl(?:pat|rt|dt|ptt|cbt|oas|ft|ffct|imt|agent|soat|wt)- GR1348941
    xox[abcdeoprs][-.] xapp-\\d- AIza ya29\\. GOCSPX- 1//0 pypi-Ag dckr_[po]at_ rubygems_ whsec_
    [sr]k_(?:live|test|prod)_ hv[sbr]\\. tskey- sq0(?:atp|csp)- sntry[su]_ PMAK- AT[AC]TT3 ATBB
    dp\\.(?:pt|st|sa|ct)\\. AGE-SECRET-KEY-1 ops_eyJ bedrock-api-key- HRKU- CLOJARS_ xkeysib-
    pscale_(?:tkn|oauth|pw)_ (?:duffel|shippo)_(?:test|live)_ FLWSECK[-_] fio-u- dt0[cs]\\d\\d\\.
    s-s4t2(?:ud|af)- sha256~ sm_[aps]at_ lsv2_(?:pt|sk)_ sb_secret_ NRA[AIK]- CCIPAT_ AVNS_
    eyJrIjoi ZXlKaGJHY2lPaU
"""
# Prefixes that a word, a branch or an identifier can have. The tail must look random.
_SHORT_PREFIXES = """
    sk[-_] sk-(?:proj|ant|or|svcacct|admin)- key- npm_ hf_ api_org_ gsk_ r8_ lin_(?:api|oauth)_
    sbp_ ntn_ secret_ gl(?:sa|c)_ pplx- xai- nvapi- csk- tvly- pcsk_ fw_ re_ rnd_ nf[pcoub]_
    vc[pkiar]_ figd_ bkua_ ph[xs]_ npg_ napi_ pnu_ pul- rdme_ ico- p8e- sgp_ tk-us- fo1_
    fm[12][ar]?_
    shp(?:at|ca|pa|ss)_ do[opr]_v1_ dapi v1\\.0- pat-(?:na|eu)\\d- [ps]at\\. sl\\.
"""
_WHOLE = (
    r"(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16}\b",  # AWS
    r"gh[pousr]_[A-Za-z0-9]{20,}+\w*+",  # GitHub
    r"ABSK[A-Za-z0-9+/]{40,}+={0,2}",  # Amazon Bedrock
    r"[\w~.]{3}\dQ~[\w~.-]{30,}+",  # Microsoft Entra (Azure AD)
    r"[A-Za-z0-9]{52}JQQJ9[A-Za-z0-9]{20,}+",  # Azure services
    r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}+",  # Terraform
    r"A3-[A-Z0-9]{6}-[A-Z0-9]{6}-?[A-Z0-9]{5}(?:-[A-Z0-9]{5}){3}",  # 1Password
    r"eyJ[\w-]{8,4096}+\.[\w-]{8,}+(?:\.[\w-]*+)?",  # JSON web tokens
    r"SG\.[\w-]{16,32}\.[\w-]{16,}+",  # SendGrid
    r"SK[a-fA-F0-9]{32}\b",  # Twilio
    r"[a-f0-9]{32}-us\d{1,2}\b",  # Mailchimp
    r"pat[A-Za-z0-9]{14}\.[a-f0-9]{64}",  # Airtable
    r"LTAI[A-Za-z0-9]{16,20}\b",  # Alibaba
    r"(?:AKCp|cmVmd|EZ[AT]K)[A-Za-z0-9]{50,}+",  # Artifactory, EasyPost
    r"EAA[ACM][\w-]{56,}+",  # Meta, Square
    r"\d{15,16}\|[\w-]{27,40}\b",  # Meta
    r"4b1d[A-Za-z0-9]{38}\b",  # ClickHouse
    r"API-[A-Z0-9]{26,32}\b",  # Octopus
    r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk",  # MaxMind
    r"oy2[a-z0-9]{43}\b",  # NuGet
    r"s\.(?=[A-Za-z]{0,23}\d)[A-Za-z0-9]{24}\b(?![.(])",  # older Vault tokens
    r"\d{8,10}:AA[\w-]{30,}+",  # Telegram
    r"[MNO][\w-]{23,27}\.[\w-]{6}\.(?=[\w-]{0,30}\d)[\w-]{27,40}\b",  # Discord
    r"LS0tLS1CRUdJTiB[A-Za-z0-9]{0,14}(?:UFJJVkFURS|SSVZBVEU|UklWQVRF)[\w+/=]++",  # base64 of a key
    r"(?<=hooks\.slack\.com/)(?:services|workflows|triggers)/[\w/]{20,}+",
    r"(?<=/api/webhooks/)\d{15,22}/[\w-]{30,}+",
    r"(?<=/IncomingWebhook/)[\w/-]{32,}+",
)
_TAIL = r"[\w+/=-]{10,}+(?:\.[\w+/=-]{6,}+)*+"

# The look-ahead passes over ordinary words without trying each format on them.
TOKEN = (
    r"(?a)(?<![A-Za-z0-9])(?=[\w.~+/=:-]{17})(?P<secret>"
    rf"{'|'.join(_WHOLE)}"
    rf"|(?:{'|'.join(_PREFIXES.split())}){_TAIL}"
    rf"|(?:{'|'.join(_SHORT_PREFIXES.split()[::-1])})(?P<tail>{_TAIL}))"
)
