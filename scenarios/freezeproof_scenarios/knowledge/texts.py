"""Made-up documents. Only the leases speak of a deposit, and only the survey of a roof."""

LEASE = (
    "# Lease of Harbour House\n\n"
    "1. Rent\nThe tenant pays the rent on the first day of each month. Late rent bears interest at four per cent.\n\n"
    "\f2. Security\nThe landlord holds a deposit of two months' rent, and returns it within ten days after the term "
    "ends. Fair wear and tear is no ground for keeping any of it.\n"
)
CHINESE_LEASE = (
    "\ufeff房屋租赁合同（出租人：𠮷田）\r\n\r\n"
    "第一条 租金\r\n承租人应当于每月一日支付租金。逾期支付的，按日加收违约金。\r\n\r\n"
    "\f第二条 担保\r\n租期届满且房屋交还完毕以后，出租人应当在十日内退还押金。正常损耗不得作为扣减的理由。\r\n"
)
"""As an editor on Windows saves it, and with a character that takes two UTF-16 units: offsets must survive both."""
HEADINGS = ("1. Rent", "2. Security", "第一条 租金", "第二条 担保")
"""Those of the two leases, in order."""
SURVEY = "Survey of Harbour House\n\nThe roof leaks above the north stair. The tenant reported it in March.\n"
NOTICE = "Notice\n\nThe tenant will leave at the end of June, and asks for the keys to be collected."
"""It has no final line break, so its last chunk ends where it does."""
LEDGER = "".join(f"Entry {number}: the meter was read, and the reading was agreed.\n" for number in range(500))
"""Long enough that a backend may divide it among several items."""
