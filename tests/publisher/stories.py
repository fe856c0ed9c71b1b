"""Steps shared by the tests that show each rule of publishing in the shortest story."""

from tests.publisher.hostile import RETRY_AFTER_S
from tests.publisher.world import World


def after_trying(protection, *fates, **settings):
    """One approval, whose attempts have met these fates."""
    world = World(protection, **settings)
    action_id = world.approve()
    for fate in fates:
        world.work(fate)
        world.wait(RETRY_AFTER_S + 1)
    return world, action_id


def reconfigure(world, **changes):
    world.settings = world.repository.settings = world.settings.model_copy(update=changes)
