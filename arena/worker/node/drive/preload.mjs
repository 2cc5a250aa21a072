// Makes every Node process of a user's command report to arena, by way of NODE_OPTIONS.

import { Marks } from "./marks.mjs";

Marks.install({ disarms: false });
