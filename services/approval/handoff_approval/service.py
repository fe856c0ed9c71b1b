"""Puts the approval service together."""

from functools import partial

from handoff_approval import web
from handoff_approval.api import bodies, internal, public
from handoff_approval.connections import store, upkeep
from handoff_approval.context import ApprovalContext
from handoff_approval.insights import indexing
from handoff_approval.metrics import measure
from handoff_approval.notifications import sending
from handoff_approval.operating import restores
from handoff_approval.privacy import erasure, reports
from handoff_approval.publishing import bookkeeping
from handoff_approval.review import rewording
from handoff_approval.review.arrivals import Arrivals
from handoff_approval.sessions import expiry, removing
from handoff_approval.settings import ApprovalSettings
from handoff_approval.subscription import subscription
from handoff_shared.loops import Every
from handoff_shared.messaging.high_water import HighWater
from handoff_shared.service import Context, Service
from handoff_shared.settings import ServiceName
from handoff_shared.web import create_app


def build(context: Context[ApprovalSettings]) -> Service:
    ctx = ApprovalContext.of(context, partial(store.published, context.db))
    arrivals = Arrivals(ctx)
    app = create_app(ServiceName.APPROVAL)
    app.state.context, app.state.turns = ctx, bodies.turns()
    app.state.high_water = high_water = HighWater(ctx, partial(restores.report_loss, ctx))
    app.include_router(internal.router)
    app.include_router(public.router)
    web.mount(app)
    loops = [
        arrivals.queue,
        removing.queue(ctx),
        reports.queue(ctx),
        rewording.queue(ctx),
        high_water,
        *ctx.catalogue.loops,
        Every("connection upkeep", upkeep.EVERY_S, partial(upkeep.tidy, ctx)),
        *sending.loops(ctx),
        *indexing.loops(ctx),
        Every("bookkeeping", bookkeeping.CATCH_UP_S, partial(bookkeeping.catch_up, ctx)),
        Every("expiry", expiry.SWEEP_S, partial(expiry.sweep, ctx)),
        Every("unconfirmed erasures", erasure.ASK_AGAIN_S, partial(erasure.ask_again, ctx.db)),
    ]
    return Service(app, subscription(ctx, arrivals), loops, partial(measure, ctx.db))
