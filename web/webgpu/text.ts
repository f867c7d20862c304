// The pieces of WGSL that shaders are made of. A kernel describes itself on every launch, but its
// text is put together only the first time: after that, the same string is found again by what went
// into it. Hosts keep a string's hash, so looking it up then costs nothing for its length.

/** What a piece of text may depend on. Sizes do not belong here: they are a kernel's `params`. */
type Choice = string | number | boolean | undefined;

/** A tree with one level for each argument. */
interface Known {
  readonly next: Map<unknown, Known>;
  text?: string;
}

/**
 * `print`, run only once for each list of arguments. Use it at the top level of a file, for text
 * that takes loops to print; there `print` has nothing else that it could depend on.
 */
export function printedOnce<Choices extends readonly (Choice | TemplateStringsArray)[]>(
  print: (...choices: Choices) => string,
): (...choices: Choices) => string {
  const root: Known = { next: new Map() };
  return (...choices) => {
    let known = root;
    for (const choice of choices) {
      if (!known.next.has(choice)) known.next.set(choice, { next: new Map() });
      known = known.next.get(choice) as Known;
    }
    known.text ??= print(...choices);
    return known.text;
  };
}

/** A tag for templates of WGSL. It gives the text that the plain template would. */
export const wgsl = printedOnce((parts: TemplateStringsArray, ...values: Choice[]) =>
  String.raw({ raw: parts }, ...values),
);

const serials = new Map<string, number>();

/** A small number that stands for `text`. */
export function serialOf(text = ''): number {
  if (!serials.has(text)) serials.set(text, serials.size);
  return serials.get(text) as number;
}
