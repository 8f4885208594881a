(flet ((power (base exponent modulus)
         (loop with result = 1
               while (> exponent 0)
               when (oddp exponent) do (setf result (mod (* result base) modulus))
               do (setf base (mod (* base base) modulus) exponent (ash exponent -1))
               finally (return result))))
  (loop for a from 2 to 100 sum (power a (- (expt 2 127) 3) (1- (expt 2 127)))))
