-- What the workers share while they fetch. Unlogged: losing it in a crash costs a few repeated requests.

-- No worker asks `host` for anything before `free_at`.
CREATE UNLOGGED TABLE host_slots (
    host    text PRIMARY KEY,
    free_at timestamptz NOT NULL
);

-- Responses that a run needs more than once: robots.txt, stylesheets, and pages that discovery has already read.
CREATE UNLOGGED TABLE cached_responses (
    run_id   bigint NOT NULL,
    key      uuid NOT NULL,
    response bytea NOT NULL,
    PRIMARY KEY (run_id, key)
);
