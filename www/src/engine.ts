// Fetches the engine, which comes packed as xz, and compiles it as it arrives.
import { XzReadableStream } from "xz-decompress";
import packedUrl from "../generated/fanlight_wasm_bg.wasm.xz?url";

export async function loadEngine(): Promise<WebAssembly.Module> {
  const { ok, status, body } = await fetch(packedUrl);
  if (!ok || !body) throw new Error(`the server answered with status ${status}`);
  const headers = { "Content-Type": "application/wasm" };
  return WebAssembly.compileStreaming(new Response(new XzReadableStream(body), { headers }));
}
