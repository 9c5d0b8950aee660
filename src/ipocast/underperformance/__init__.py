"""Will a deal be below its offer price after a month, and should an investor avoid it?"""
