// What `page/` compiles to. The build replaces this module (scripts/build/report-page.ts).
export const SCRIPT: string = '';
export const STYLE: string = '';
