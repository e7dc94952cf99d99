import * as z from 'zod';

// The page's policy forbids eval, which zod would try as it defines a schema.
z.config({ jitless: true });
