from driftnose_service.labels import logic
from driftnose_service.labels.schemas import LabelsIn, LabelsOut, Skip, Withdrawal
from driftnose_service.web.bodies import api_router
from driftnose_service.web.parameters import PROJECT, ProjectIn, ServiceIn

router = api_router("labels", PROJECT)


@router.post("/labels")
def post_labels(service: ServiceIn, project: ProjectIn, body: LabelsIn) -> LabelsOut:
    """Label readings, requested or not. A later label corrects an earlier one."""
    with service.writing(project) as scope:
        return logic.label(scope, body)


@router.post("/withdrawals")
def withdraw_labels(service: ServiceIn, project: ProjectIn, body: Withdrawal) -> LabelsOut:
    """Take back labels or skips. The history keeps them, and the next model forgets them."""
    with service.writing(project) as scope:
        return logic.withdraw(scope, body)


@router.post("/skips")
def skip_requests(service: ServiceIn, project: ProjectIn, body: Skip) -> LabelsOut:
    """Say that readings cannot be labelled. They are not asked for again."""
    with service.writing(project) as scope:
        return logic.skip(scope, body)
