// The examples in www/tour.
import manifest from "../tour/tour.json";

const sources = import.meta.glob<string>("../tour/*.js", { query: "?raw", import: "default", eager: true });

export interface Example {
  title: string;
  point: string;
  /** What a link would hold, as JSON. */
  link: string;
}

export const examples: Example[] = manifest.map(({ title, point, file, ...rest }) => ({
  title,
  point,
  link: JSON.stringify({ source: sources[`../tour/${file}`], ...rest }),
}));
