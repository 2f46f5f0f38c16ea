import { jwtVerify, SignJWT } from "jose";
import { Refusal } from "./refusal";

export interface Principal {
  tenant: string;
  principal: string;
}

export interface Caller extends Principal {
  roles: unknown[];
  /** The owner that acts for the principal, if one does. */
  actor: string | null;
}

const AUDIENCE = "freezeproof";

const isName = (value: unknown): value is string => typeof value === "string" && /^[^\0\p{Cs}]{1,200}$/u.test(value);

/** Reads callers' tokens, and signs the domain's own. Both go by real time, whatever the test clock says. */
export class Identity {
  readonly #key: Uint8Array;

  constructor(key: string) {
    this.#key = Buffer.from(key);
  }

  async caller(authorization: string | undefined): Promise<Caller> {
    const token = /^Bearer (.+)$/i.exec(authorization ?? "")?.[1] ?? "";
    const { payload } = await jwtVerify<{ act?: { sub?: unknown } }>(token, this.#key, {
      algorithms: ["HS256"],
      audience: AUDIENCE,
      requiredClaims: ["exp"],
    }).catch(() => {
      throw new Refusal("unauthenticated", "The bearer token is missing, expired or not signed with the identity key.");
    });
    const { tenant, sub, roles = [], act = {} } = payload;
    if (!isName(tenant) || !isName(sub))
      throw new Refusal("unauthenticated", "The token must name a tenant and a principal.");
    if (!Array.isArray(roles) || roles.some((role) => typeof role !== "string"))
      throw new Refusal("unauthenticated", "The token's roles must be a list of strings.");
    if (typeof act !== "object" || act === null || Array.isArray(act) || !(act.sub === undefined || isName(act.sub)))
      throw new Refusal("unauthenticated", "The token's act must be an object whose sub is a name.");
    return { tenant, principal: sub, roles, actor: isName(act.sub) ? act.sub : null };
  }

  serviceToken({ tenant, principal }: Principal): Promise<string> {
    return new SignJWT({ tenant, roles: ["service"], act: { sub: "domain" } })
      .setProtectedHeader({ alg: "HS256" })
      .setSubject(principal)
      .setAudience(AUDIENCE)
      .setExpirationTime("10m")
      .sign(this.#key);
  }
}
