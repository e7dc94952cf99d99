/** JSON.stringify leaves these as they are, and a terminal would act on them. */
const UNESCAPED_CONTROLS = /[\u007f-\u009f\p{Bidi_Control}]/gu;

export function jsonText(value: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value, null, 2).replace(UNESCAPED_CONTROLS, escaped)}\n`;
}
