from driftnose_service.core.roles import allow
from driftnose_service.features.labels import logic, results
from driftnose_service.features.labels.schemas import (
    LabelsIn,
    LabelsOut,
    ResultsIn,
    ResultsOut,
    Skip,
    Withdrawal,
)
from driftnose_service.interfaces.http.parameters import PROJECT, CallerIn, ProjectIn, ServiceIn
from driftnose_service.interfaces.http.routing import api_router

router = api_router("labels", PROJECT)


@router.post("/labels")
@allow("expert")
def post_labels(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: LabelsIn
) -> LabelsOut:
    """Label readings, requested or not. A later label corrects an earlier one."""
    with service.write(project, caller) as scope:
        return logic.label(scope, body)


@router.post("/withdrawals")
@allow("expert")
def withdraw_labels(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: Withdrawal
) -> LabelsOut:
    """Take back labels or skips. The history keeps them, and the next model forgets them."""
    with service.write(project, caller) as scope:
        return logic.withdraw(scope, body)


@router.post("/skips")
@allow("expert")
def skip_requests(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: Skip
) -> LabelsOut:
    """Say that readings cannot be labelled. They are not asked for again."""
    with service.write(project, caller) as scope:
        return logic.skip(scope, body)


@router.post("/results")
@allow("expert")
def post_results(
    service: ServiceIn, caller: CallerIn, project: ProjectIn, body: ResultsIn
) -> ResultsOut:
    """Apply a lab's result sheet. Rows that match no reading are listed, and the others count."""
    with service.write(project, caller) as scope:
        return results.apply(scope, body)
