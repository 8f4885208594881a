;;;; Conses, and the names for their parts.

(defun cons (car cdr) "Return a new cons of CAR and CDR." (cons car cdr))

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

;;; The others are each a path of CARs and CDRs.

(%deffamily ({name} {tail})
    ((first ,list) (second (cdr ,list)) (third (cdr (cdr ,list))) (fourth (cdr (cdr (cdr ,list)))))
  (defun {name} (list) "Return the {name} element of LIST." ({name} list))
  (define-compiler-macro {name} (list) `(car {tail}))
  (defsetf {name} (list) (new) `(%set-car {tail} ,new)))

(%deffamily ({name} {index})
    ((fifth 4) (sixth 5) (seventh 6) (eighth 7) (ninth 8) (tenth 9))
  (defun {name} (list) "Return the {name} element of LIST." (nth {index} list))
  (defsetf {name} (list) (new) `(%set-car (nthcdr {index} ,list) ,new)))

(%deffamily ({name} {outer} {inner})
    ((caar car car) (cadr car cdr) (cdar cdr car) (cddr cdr cdr)
     (caaar car caar) (caadr car cadr) (cadar car cdar) (caddr car cddr)
     (cdaar cdr caar) (cdadr cdr cadr) (cddar cdr cdar) (cdddr cdr cddr)
     (caaaar car caaar) (caaadr car caadr) (caadar car cadar) (caaddr car caddr)
     (cadaar car cdaar) (cadadr car cdadr) (caddar car cddar) (cadddr car cdddr)
     (cdaaar cdr caaar) (cdaadr cdr caadr) (cdadar cdr cadar) (cdaddr cdr caddr)
     (cddaar cdr cdaar) (cddadr cdr cdadr) (cdddar cdr cddar) (cddddr cdr cdddr))
  (defun {name} (list) "Return the {OUTER} of the {INNER}." ({outer} ({inner} list)))
  (define-compiler-macro {name} (list) `({outer} ({inner} ,list)))
  (defsetf {name} (list) (new) `(%set-{outer} ({inner} ,list) ,new)))
