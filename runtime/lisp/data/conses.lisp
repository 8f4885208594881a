;;;; Conses, and the names for their parts.

(defun cons (car cdr) "Return a new cons of CAR and CDR." (cons car cdr))
(defun consp (object) "Is OBJECT a cons?" (consp object))
(defun atom (object) "Is OBJECT anything but a cons?" (eq (consp object) nil))
(defun null (object) "Is OBJECT the empty list?" (eq object nil))
(defun listp (object) "Is OBJECT a cons or the empty list?" (or (consp object) (eq object nil)))
(defun endp (list) "Is LIST empty?" (eq (%check list listp list) nil))
(defun rplaca (cons new) "Make NEW the car of CONS, and return CONS." (%set-car cons new) cons)
(defun rplacd (cons new) "Make NEW the cdr of CONS, and return CONS." (%set-cdr cons new) cons)

(define-compiler-macro atom (object) `(eq (consp ,object) nil))
(define-compiler-macro null (object) `(eq ,object nil))

(defun car (list) "Return the first element of LIST." (car list))
(defsetf car %set-car)

(defun cdr (list) "Return LIST without its first element." (cdr list))
(defsetf cdr %set-cdr)

(defun rest (list) "Return LIST without its first element." (cdr list))
(define-compiler-macro rest (list) `(cdr ,list))
(defsetf rest %set-cdr)

;;; The others are each a path of CARs and CDRs. They are spelt out, since the library is indexed
;;; by the definitions that start a line.

(defun first (list) "Return the first element of LIST." (car list))
(define-compiler-macro first (list) `(car ,list))
(defsetf first (list) (new) `(%set-car ,list ,new))

(defun second (list) "Return the second element of LIST." (car (cdr list)))
(define-compiler-macro second (list) `(car (cdr ,list)))
(defsetf second (list) (new) `(%set-car (cdr ,list) ,new))

(defun third (list) "Return the third element of LIST." (car (cdr (cdr list))))
(define-compiler-macro third (list) `(car (cdr (cdr ,list))))
(defsetf third (list) (new) `(%set-car (cdr (cdr ,list)) ,new))

(defun fourth (list) "Return the fourth element of LIST." (car (cdr (cdr (cdr list)))))
(define-compiler-macro fourth (list) `(car (cdr (cdr (cdr ,list)))))
(defsetf fourth (list) (new) `(%set-car (cdr (cdr (cdr ,list))) ,new))

(defun fifth (list) "Return the fifth element of LIST." (nth 4 list))
(defsetf fifth (list) (new) `(%set-car (nthcdr 4 ,list) ,new))

(defun sixth (list) "Return the sixth element of LIST." (nth 5 list))
(defsetf sixth (list) (new) `(%set-car (nthcdr 5 ,list) ,new))

(defun seventh (list) "Return the seventh element of LIST." (nth 6 list))
(defsetf seventh (list) (new) `(%set-car (nthcdr 6 ,list) ,new))

(defun eighth (list) "Return the eighth element of LIST." (nth 7 list))
(defsetf eighth (list) (new) `(%set-car (nthcdr 7 ,list) ,new))

(defun ninth (list) "Return the ninth element of LIST." (nth 8 list))
(defsetf ninth (list) (new) `(%set-car (nthcdr 8 ,list) ,new))

(defun tenth (list) "Return the tenth element of LIST." (nth 9 list))
(defsetf tenth (list) (new) `(%set-car (nthcdr 9 ,list) ,new))

(defun caar (list) "Return the CAR of the CAR." (car (car list)))
(define-compiler-macro caar (list) `(car (car ,list)))
(defsetf caar (list) (new) `(%set-car (car ,list) ,new))

(defun cadr (list) "Return the CAR of the CDR." (car (cdr list)))
(define-compiler-macro cadr (list) `(car (cdr ,list)))
(defsetf cadr (list) (new) `(%set-car (cdr ,list) ,new))

(defun cdar (list) "Return the CDR of the CAR." (cdr (car list)))
(define-compiler-macro cdar (list) `(cdr (car ,list)))
(defsetf cdar (list) (new) `(%set-cdr (car ,list) ,new))

(defun cddr (list) "Return the CDR of the CDR." (cdr (cdr list)))
(define-compiler-macro cddr (list) `(cdr (cdr ,list)))
(defsetf cddr (list) (new) `(%set-cdr (cdr ,list) ,new))

(defun caaar (list) "Return the CAR of the CAAR." (car (car (car list))))
(defsetf caaar (list) (new) `(%set-car (car (car ,list)) ,new))

(defun caadr (list) "Return the CAR of the CADR." (car (car (cdr list))))
(defsetf caadr (list) (new) `(%set-car (car (cdr ,list)) ,new))

(defun cadar (list) "Return the CAR of the CDAR." (car (cdr (car list))))
(defsetf cadar (list) (new) `(%set-car (cdr (car ,list)) ,new))

(defun caddr (list) "Return the CAR of the CDDR." (car (cdr (cdr list))))
(define-compiler-macro caddr (list) `(car (cdr (cdr ,list))))
(defsetf caddr (list) (new) `(%set-car (cdr (cdr ,list)) ,new))

(defun cdaar (list) "Return the CDR of the CAAR." (cdr (car (car list))))
(defsetf cdaar (list) (new) `(%set-cdr (car (car ,list)) ,new))

(defun cdadr (list) "Return the CDR of the CADR." (cdr (car (cdr list))))
(defsetf cdadr (list) (new) `(%set-cdr (car (cdr ,list)) ,new))

(defun cddar (list) "Return the CDR of the CDAR." (cdr (cdr (car list))))
(defsetf cddar (list) (new) `(%set-cdr (cdr (car ,list)) ,new))

(defun cdddr (list) "Return the CDR of the CDDR." (cdr (cdr (cdr list))))
(define-compiler-macro cdddr (list) `(cdr (cdr (cdr ,list))))
(defsetf cdddr (list) (new) `(%set-cdr (cdr (cdr ,list)) ,new))

(defun caaaar (list) "Return the CAR of the CAAAR." (car (car (car (car list)))))
(defsetf caaaar (list) (new) `(%set-car (car (car (car ,list))) ,new))

(defun caaadr (list) "Return the CAR of the CAADR." (car (car (car (cdr list)))))
(defsetf caaadr (list) (new) `(%set-car (car (car (cdr ,list))) ,new))

(defun caadar (list) "Return the CAR of the CADAR." (car (car (cdr (car list)))))
(defsetf caadar (list) (new) `(%set-car (car (cdr (car ,list))) ,new))

(defun caaddr (list) "Return the CAR of the CADDR." (car (car (cdr (cdr list)))))
(defsetf caaddr (list) (new) `(%set-car (car (cdr (cdr ,list))) ,new))

(defun cadaar (list) "Return the CAR of the CDAAR." (car (cdr (car (car list)))))
(defsetf cadaar (list) (new) `(%set-car (cdr (car (car ,list))) ,new))

(defun cadadr (list) "Return the CAR of the CDADR." (car (cdr (car (cdr list)))))
(defsetf cadadr (list) (new) `(%set-car (cdr (car (cdr ,list))) ,new))

(defun caddar (list) "Return the CAR of the CDDAR." (car (cdr (cdr (car list)))))
(defsetf caddar (list) (new) `(%set-car (cdr (cdr (car ,list))) ,new))

(defun cadddr (list) "Return the CAR of the CDDDR." (car (cdr (cdr (cdr list)))))
(defsetf cadddr (list) (new) `(%set-car (cdr (cdr (cdr ,list))) ,new))

(defun cdaaar (list) "Return the CDR of the CAAAR." (cdr (car (car (car list)))))
(defsetf cdaaar (list) (new) `(%set-cdr (car (car (car ,list))) ,new))

(defun cdaadr (list) "Return the CDR of the CAADR." (cdr (car (car (cdr list)))))
(defsetf cdaadr (list) (new) `(%set-cdr (car (car (cdr ,list))) ,new))

(defun cdadar (list) "Return the CDR of the CADAR." (cdr (car (cdr (car list)))))
(defsetf cdadar (list) (new) `(%set-cdr (car (cdr (car ,list))) ,new))

(defun cdaddr (list) "Return the CDR of the CADDR." (cdr (car (cdr (cdr list)))))
(defsetf cdaddr (list) (new) `(%set-cdr (car (cdr (cdr ,list))) ,new))

(defun cddaar (list) "Return the CDR of the CDAAR." (cdr (cdr (car (car list)))))
(defsetf cddaar (list) (new) `(%set-cdr (cdr (car (car ,list))) ,new))

(defun cddadr (list) "Return the CDR of the CDADR." (cdr (cdr (car (cdr list)))))
(defsetf cddadr (list) (new) `(%set-cdr (cdr (car (cdr ,list))) ,new))

(defun cdddar (list) "Return the CDR of the CDDAR." (cdr (cdr (cdr (car list)))))
(defsetf cdddar (list) (new) `(%set-cdr (cdr (cdr (car ,list))) ,new))

(defun cddddr (list) "Return the CDR of the CDDDR." (cdr (cdr (cdr (cdr list)))))
(defsetf cddddr (list) (new) `(%set-cdr (cdr (cdr (cdr ,list))) ,new))
