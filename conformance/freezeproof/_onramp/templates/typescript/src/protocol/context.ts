import { randomUUID } from "node:crypto";
import { call } from "./call";
import { environment, serviceUrl, type Config } from "./config";
import { MODULE, routeOf } from "./contracts";
import { serviceToken, type Identity } from "./identity";
import { Refusal } from "./refusal";
import type { Store } from "./store";
import type { PeerOperations, ReplyOf, RequestOf, Schemas, ServiceOperations } from "./types";

/** A document's kind is the name of one of the contracts' shapes, or any name of your own. */
type Kind = keyof Schemas | (string & {});
type Document<Name> = Name extends keyof Schemas ? Schemas[Name] : unknown;

/** What an operation has to work with. */
export class Context {
  constructor(
    /** The caller's `tenant` and `principal`. */
    readonly identity: Identity,
    readonly config: Config,
    readonly store: Store,
  ) {}

  /** Use no other clock for lifetimes and leases: the harness moves this one. */
  now(): Date {
    return new Date(Date.now() + this.config.clock_offset_seconds * 1000);
  }

  /** A record, with its id, tenant and times filled in. */
  new<const Fields extends object>(fields: Fields) {
    const { tenant } = this.identity;
    const now = this.now().toISOString();
    return { id: randomUUID() as string, tenant, schema_version: 1, created_at: now, updated_at: now, ...fields };
  }

  /** It commits, unless this is inside `ctx.store.transaction`. Each kind has keys of its own. */
  async save<Name extends Kind>(kind: Name, key: string, document: Document<Name>): Promise<Document<Name>> {
    await this.store.write(
      "INSERT INTO documents VALUES (?, ?, ?, ?) ON CONFLICT (tenant, kind, key) DO UPDATE SET body = excluded.body",
      ...[this.identity.tenant, kind, key, JSON.stringify(document)],
    );
    return document;
  }

  find<Name extends Kind>(kind: Name, key: string): Document<Name> | undefined {
    return this.#documents(kind, "AND key = ?", key)[0];
  }

  /** As `find`, but it refuses with `not_found`. */
  load<Name extends Kind>(kind: Name, key: string): Document<Name> {
    const found = this.find(kind, key);
    if (found === undefined) throw new Refusal("not_found", `no such ${kind.split(".").at(-1)}`);
    return found;
  }

  /** The tenant's, oldest first. */
  all<Name extends Kind>(kind: Name): Document<Name>[] {
    return this.#documents(kind, "ORDER BY rowid");
  }

  #documents<Name extends Kind>(kind: Name, more: string, ...values: string[]): Document<Name>[] {
    const query = `SELECT body FROM documents WHERE tenant = ? AND kind = ? ${more}`;
    const rows = this.store.read<{ body: string }>(query, this.identity.tenant, kind, ...values);
    return rows.map(({ body }) => JSON.parse(body));
  }

  /** Calls another module, once, and never from inside a transaction: a check may hold the call as long as it likes. */
  async callPeer<Id extends keyof PeerOperations & string>(id: Id, request: RequestOf<PeerOperations[Id]> & object) {
    const route = routeOf("peers.openapi.json", id);
    const bearer = await serviceToken(this.identity, MODULE, this.config.identity_key);
    const reply = await call(route, environment("FREEZEPROOF_PEERS_URL"), request, { bearer });
    return reply as ReplyOf<PeerOperations[Id]>;
  }

  /** Calls a fake service, once. `bearer` is for one that takes a secret. */
  async callService<Id extends keyof ServiceOperations & string>(
    id: Id,
    request: RequestOf<ServiceOperations[Id]> & object,
    { bearer }: { bearer?: string } = {},
  ) {
    const route = routeOf("world.openapi.json", id);
    const timeoutMs = this.config.limits.remote_timeout_ms;
    const reply = await call(route, serviceUrl(this.config, route.party), request, { bearer, timeoutMs });
    return reply as ReplyOf<ServiceOperations[Id]>;
  }
}
