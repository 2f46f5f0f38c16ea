import { jwtVerify, SignJWT } from "jose";
import { Refusal } from "./refusal";
import { Shape } from "./shape";

/** Who is calling. It comes from the token, and never from a body. */
export interface Identity {
  tenant: string;
  principal: string;
  roles: string[];
  /** In a service token, the module that acts for the principal. */
  actor?: string;
}

type Claims = { tenant: string; sub: string; roles: string[]; act?: { sub?: string } };

const AUDIENCE = "freezeproof";
const NAME = { type: "string", minLength: 1, maxLength: 200, pattern: "^[^\\x00]*$" };
const CLAIMS = new Shape({
  type: "object",
  required: ["tenant", "sub", "exp"],
  properties: {
    tenant: NAME,
    sub: NAME,
    roles: { type: "array", items: { type: "string" }, default: [] },
    act: { type: "object", properties: { sub: NAME } },
  },
});

/** Verifies an Authorization header. Expiry is judged by real time, never by the test clock. */
export async function authenticate(header: string, key: string): Promise<Identity> {
  const token = /^bearer (.*)/i.exec(header)?.[1];
  if (!token) throw new Refusal("unauthenticated", "send the header Authorization: Bearer <token>");
  try {
    const { payload } = await jwtVerify(token, Buffer.from(key), { algorithms: ["HS256"], audience: AUDIENCE });
    const { tenant, sub, roles, act } = CLAIMS.accept(payload) as Claims;
    return { tenant, principal: sub, roles, actor: act?.sub };
  } catch (error) {
    throw new Refusal("unauthenticated", (error as Error).message);
  }
}

/** It lets a module act for the principal. Work outlives its caller's token, so that is never passed on. */
export function serviceToken({ tenant, principal }: Identity, module: string, key: string): Promise<string> {
  return new SignJWT({ aud: AUDIENCE, tenant, sub: principal, roles: ["service"], act: { sub: module } })
    .setProtectedHeader({ alg: "HS256" })
    .setExpirationTime("24h")
    .sign(Buffer.from(key));
}
