-- During an upgrade, a replica of 0.1.0 may carry out a withdrawal. It gives no reason, and knows
-- no vectors or reports, but its commit is what the receipt reports. So they go in that commit.
create function finish_withdrawal() returns trigger language plpgsql as $$
begin
    delete from claim_vectors where (workspace_id, session_id) = (new.workspace_id, new.session_id);
    update drafts set content = null
    where workspace_id = new.workspace_id and source_ids <> '{}' and new.session_id = any(source_ids);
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
