// Package manual tests the README and the pages under docs/: their shell
// examples run, their commands and flags exist, and their links lead somewhere.
//
// A page's sh and console blocks run in order in one shell, beside a copy of
// examples/. Questions are answered with yes, and a command without --sandbox
// reaches a simulated cloud too, which has the bucket acme-state. The output
// that a console block shows has to be printed, except for lines of progress.
//
// Comments on the lines just above a block change that:
//
//	<!-- not run: REASON -->    only its trimtab commands and flags are checked
//	<!-- given: COMMANDS -->    runs first, to make what the reader already has
//	<!-- needs: PROGRAMS -->    where one is missing, the rest of the page is skipped
//	<!-- file: NAME -->         the block, in any language, is saved as this file
package manual
