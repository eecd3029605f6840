// The report as one page that needs nothing else.
import { goEscaped } from '../kube/json.ts';
import { SCRIPT, STYLE } from './page-bundle.ts';
import type { Report } from './result.ts';

/** Even if a name did get out of its text, it could load and send nothing. */
const POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:";

/** All that comes from the trace is in the JSON, where no `<` is left to end its element. */
export const formatPage = (report: Report): string => `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<link rel="icon" href="data:,">
<title>kubetwin replay</title>
<style>${STYLE}</style>
</head>
<body>
<noscript>This report needs JavaScript.</noscript>
<script id="report" type="application/json">${goEscaped(JSON.stringify(report))}</script>
<script>${SCRIPT}</script>
</body>
</html>
`;
