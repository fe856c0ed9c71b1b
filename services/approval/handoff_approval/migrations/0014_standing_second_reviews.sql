-- A second review stands while its revision is the published one. Knowing that, a count of the queue
-- reads no session. Triggers keep it, because a replica of 0.1.0 would not.
create function follow_findings() returns trigger
language plpgsql set search_path from current as $$
begin
    update second_reviews set stands = revision_id is not distinct from new.findings_revision_id
    where session_id = new.id;
    return null;
end
$$;
-- The sessions first, as every writer locks them.
create trigger follow_findings after update of findings_revision_id on sessions
for each row when (old.findings_revision_id is distinct from new.findings_revision_id)
execute function follow_findings();

alter table second_reviews add column stands boolean not null default false;
update second_reviews set stands = true
from sessions where id = session_id and findings_revision_id = revision_id;
create index second_reviews_standing on second_reviews (workspace_id, queued_at)
where verdict is null and stands;

create function queue_second_review() returns trigger
language plpgsql set search_path from current as $$
begin
    new.stands := exists (
        select from sessions where id = new.session_id and findings_revision_id = new.revision_id
    );
    return new;
end
$$;
create trigger queue_second_review before insert on second_reviews
for each row execute function queue_second_review();
