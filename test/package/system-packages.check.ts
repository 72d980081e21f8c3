// Both may install a system package, which only one process can do at a time. So they share a file, and take turns.
import './pg-native.js'
import './pgbouncer.js'
