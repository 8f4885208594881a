;; Which reports rise or fall gently, once any one level may be left out?
(defun safe-p (levels)
  (let ((steps (mapcar #'- (rest levels) levels)))
    (and (or (every #'plusp steps) (every #'minusp steps))
         (notany (lambda (step) (> (abs step) 3)) steps))))
(defun dampened-p (levels)
  (loop for i below (length levels)
          thereis (safe-p (append (subseq levels 0 i) (nthcdr (1+ i) levels)))))
(defun report (seed)
  (format nil "~{~d~^ ~}"
          (loop for i below 7
                for level = 50 then (+ level (mod (floor (* seed seed) (+ i 3)) 4))
                collect level)))
(format t "~d~%" (count-if #'dampened-p
                           (loop for seed below 30000
                                 collect (mapcar #'parse-integer
                                                 (uiop:split-string (report seed))))))
