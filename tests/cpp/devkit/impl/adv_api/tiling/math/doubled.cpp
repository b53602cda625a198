namespace AscendC {

int Doubled(int number) { return 2 * number; }

}  // namespace AscendC
