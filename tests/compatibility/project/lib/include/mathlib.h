#define IN_HEADER 12
