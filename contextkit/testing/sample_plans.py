"""What the sample's team sets out to do: each workflow's tasks, with the criterion of each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class WorkflowPlan:
    """A workflow. ``areas`` are the folders that its tasks touch."""

    title: str
    owner: str | None
    first_day: int
    objective: str
    areas: str
    tasks: dict[str, str]


PLANS = (
    WorkflowPlan(
        "Guest checkout",
        "BIZ-0001",
        0,
        "Let people buy without making an account.",
        "basket accounts",
        {
            "Sketch the guest flow": "A guest reaches payment in three steps",
            "Keep the basket without a login": "The basket survives a closed tab",
            "Ask for an email only": "No password is asked for",
            "Validate postcodes": "A short postcode is refused",
            "Send the receipt": "The receipt lists each item",
            "Offer an account afterwards": "A new account keeps the order",
            "Rate-limit guest orders": "A sixth order in an hour is refused",
            "Track drop-off": "Each step is counted once",
            "Write the help page": "Checkout links to the help page",
        },
    ),
    WorkflowPlan(
        "Faster builds",
        "OP-0001",
        12,
        "Bring the main build under ten minutes.",
        "build",
        {
            "Time each stage": "Every stage logs its length",
            "Cache dependencies": "A second build downloads nothing",
            "Split the slow suite": "Each test is in exactly one shard",
            "Run shards in parallel": "The slowest shard ends within five minutes",
            "Quarantine flaky tests": "A quarantined test does not stop a merge",
            "Shrink the base image": "The image is under 300 MB",
            "Publish build times": "The board shows the last 30 builds",
        },
    ),
    WorkflowPlan(
        "Saved cards",
        "BIZ-0001",
        32,
        "Let returning customers pay in one step.",
        "payments accounts",
        {
            "Choose a token vault": "The vault answers within a second",
            "Store card tokens": "No card number is stored",
            "List saved cards": "The newest card comes first",
            "Remove a card": "A removed card cannot be charged",
            "Handle expired cards": "An expired card is not offered",
            "Challenge risky payments": "A new address triggers a challenge",
            "Mask cards in logs": "Logs show only four digits",
            "Migrate old tokens": "Every old token still pays",
            "Update the privacy notice": "The notice names the vault",
            "Load-test payment": "Payment holds at 200 orders a minute",
        },
    ),
    WorkflowPlan(
        "Accessible forms",
        None,
        52,
        "Make every form usable with a keyboard and a screen reader.",
        "forms",
        {
            "Audit the forms": "Every form is on the audit list",
            "Label every field": "Each field has a label",
            "Fix the focus order": "Focus follows the reading order",
            "Announce errors": "An error is read out",
            "Raise the contrast": "Text has a contrast of at least 4.5",
            "Test with a screen reader": "An order can be placed by ear",
            "Add a lint rule": "A field without a label fails the lint",
        },
    ),
    WorkflowPlan(
        "Order search",
        "OP-0002",
        70,
        "Let support find any order in seconds.",
        "orders search",
        {
            "Pick the fields to index": "No payment detail is indexed",
            "Build the index": "Finds refunded orders",
            "Search by email": "The case of an address is ignored",
            "Search by postcode": "Spaces in a postcode are ignored",
            "Page the results": "A page has at most 50 orders",
            "Hide other tenants' orders": "An export leaves out other tenants",
            "Reindex at night": "Search works during a reindex",
            "Export results": "An export has every match",
            "Train the support team": "The practice data has each kind of order",
        },
    ),
    WorkflowPlan(
        "Self-service refunds",
        "BIZ-0001",
        79,
        "Let customers get a refund without writing in.",
        "payments",
        {
            "Agree the refund rules": "An order older than 30 days is refused",
            "Model partial refunds": "Refunds never exceed the total",
            "Build the request form": "A request needs a reason",
            "Call the payment provider": "A retry refunds only once",
            "Restock returned goods": "A return raises the stock",
            "Email the outcome": "A refusal gives its reason",
            "Flag repeat refunders": "A third refund in a month is flagged",
            "Reconcile with the ledger": "Each refund has a ledger entry",
            "Show refund status": "The order page shows the refund",
            "Write the runbook": "Each alert has a step to take",
            "Roll out to one region": "Other regions see no change",
        },
    ),
)
