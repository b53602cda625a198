from asmvm.plugin import InstructionSet

instructions = InstructionSet("convert")
