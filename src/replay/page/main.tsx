import 'uplot/dist/uPlot.min.css';
import './style.css';
import { render } from 'preact';
import type { Report } from '../result.ts';
import { Page } from './page.tsx';

const report = JSON.parse(document.getElementById('report')?.textContent ?? '') as Report;
document.title = `${report.trace} · kubetwin replay`;
render(<Page report={report} />, document.body.appendChild(document.createElement('main')));
