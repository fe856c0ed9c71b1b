-- Made from the row's content, so it changes whoever writes the row. Its xmin would not do: Postgres
-- gives out again the transaction ids that a crash or a failover lost.
create function action_version(state json, due_at timestamptz, lease text) returns bigint
language sql stable as $$
    select hashtextextended(
        state::text || coalesce(lease, ''), coalesce(extract(epoch from due_at) * 1000000, 0)::bigint
    )
$$;

-- Locks these subjects, and says how they now stand: the version of each action, and the id of each
-- erased subject. A function, because its second statement sees whatever committed while it waited.
create function lock_ledgers(subject_ids text[]) returns text[] language plpgsql as $$
begin
    perform pg_advisory_xact_lock(hashtext('handoff.publisher'), key)
    from (select distinct hashtext(unnest(subject_ids)) as key order by 1) as subjects;
    return array(
        with locked as (
            select id, action_version(state, due_at, lease) as version
            from actions where session_id = any(subject_ids) for update
        )
        select (id || '@' || version) collate "C" from locked
        union all
        select session_id from tombstones where session_id = any(subject_ids)
        order by 1
    );
end
$$;

create table sweep (
    done_until timestamptz, -- every approval and withdrawal before this has its action
    is_the_only_one boolean primary key default true check (is_the_only_one)
);
insert into sweep default values;

-- Version 0.1.0 could call a withdrawal done without having read the entry as empty: if it was
-- missing, or a person had declared it absent (P18).
create view unproven_retractions as
select session_id from actions
where withdrawn and operation = 'publish' and strpos(state::text, '"removal":') = 0
  and case status
      when 'retracted' then strpos(state::text, '"stored":null') > 0
      when 'cancelled' then strpos(state::text, '"declared_absent_by":"') > 0
      else true
  end;
create index actions_unproven on actions (session_id)
where withdrawn and operation = 'publish' and strpos(state::text, '"removal":') = 0;
