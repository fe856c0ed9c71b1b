-- During an upgrade, a replica of 0.1.0 may carry out a withdrawal. It gives no reason, and knows
-- none of these tables, but its commit is what the receipt reports. So they go in that commit.
create function finish_withdrawal() returns trigger language plpgsql as $$
begin
    delete from passages where session_id = new.id;
    delete from indexed_transcripts where session_id = new.id;
    delete from passage_tags where session_id = new.id;
    update removals set terms = '{}' where session_id = new.id;
    insert into jobs (queue, key, data, created_at, due_at) values ('scrub', 'text', '{}', now(), now())
    on conflict (queue, key) do update set asked_again = jobs.lease is not null;
    return null;
end
$$;

-- Deferred, because every erasure takes the lock of that one job last.
create constraint trigger finish_withdrawal after update of erased_at on sessions
deferrable initially deferred for each row
when (old.erased_at is null and new.erased_at is not null and new.erasure_reason is null)
execute function finish_withdrawal();
